import { CHART_LIMITS, type ChartQuery, type Charts, Interval } from "@nightjar/protocol";
import { InvalidFieldError } from "../errors.ts";
import { addDays, instantOf } from "../reports/clock.ts";

const DAY_MS = 86_400_000;
const DEFAULT_DAYS = 30;
const MOST_DAYS_BY = { day: 92, week: 732, month: CHART_LIMITS.days };
const MONDAY = 1;
const EARLIEST_DAY = "2000-01-01";
const LATEST_DAY = "2999-12-31";

export interface Calendar extends Pick<Charts, "from" | "to" | "interval" | "periods"> {
  /** When each period begins, and then when the last one ends. */
  edges: Date[];
}

/**
 * Not by Postgres's zones: some builds lack names that browsers still send, such as Asia/Calcutta. `instantOf` is slow,
 * so it is asked only about a day whose clocks differ from those of the day before it in the list.
 */
function startsOf(days: string[], timeZone: string): Date[] {
  const dayAt = new Intl.DateTimeFormat("sv", { timeZone }).format;
  let offsetMs = 0;
  return days.map((day) => {
    const guess = Date.parse(day) + offsetMs;
    if (dayAt(guess) === day && dayAt(guess - 1) < day) return new Date(guess);
    const start = instantOf(day, "00:00", timeZone);
    offsetMs = start.getTime() - Date.parse(day);
    return start;
  });
}

function opensPeriod(day: string, interval: Interval): boolean {
  if (interval === "month") return day.endsWith("-01");
  return interval === "day" || new Date(day).getUTCDay() === MONDAY;
}

export function calendarOf({ timeZone, interval: shortest, ...range }: ChartQuery): Calendar {
  for (const field of ["from", "to"] as const) {
    const day = range[field];
    if (day && (day < EARLIEST_DAY || day > LATEST_DAY))
      throw new InvalidFieldError(field, `must be between ${EARLIEST_DAY} and ${LATEST_DAY}`);
  }
  // Sweden writes dates as ISO 8601 does.
  const { to = new Date().toLocaleDateString("sv", { timeZone }), from = addDays(to, 1 - DEFAULT_DAYS) } =
    range;
  const length = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  if (length < 1) throw new InvalidFieldError("from", `must not be after the last day, ${to}`);
  const wanted = Interval.options.slice(Interval.options.indexOf(shortest));
  const interval = wanted.find((each) => length <= MOST_DAYS_BY[each]);
  if (!interval)
    throw new InvalidFieldError("from", `must be within ${CHART_LIMITS.days} days of the last day, ${to}`);
  const periods = Array.from({ length }, (_, index) => addDays(from, index)).filter(
    (day) => day === from || opensPeriod(day, interval),
  );
  const edges = startsOf([...periods, addDays(to, 1)], timeZone);
  return { from, to, interval, periods, edges };
}
