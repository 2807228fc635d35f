import type { ReactNode } from "react";

interface FigureTableProps {
  caption: string;
  /** The first is that of the rows' names. */
  columns: string[];
  rows: { key: string; name: ReactNode; cells: string[] }[];
}

/** Where it is too narrow for its columns, each row becomes a block whose figures have their own labels. */
export function FigureTable({ caption, columns, rows }: FigureTableProps): ReactNode {
  const [corner, ...names] = columns;
  const headings = names.map((name, place) => ({ name, place }));
  return (
    <div className="@container">
      <table className="w-full text-[0.8125rem] tabular-nums">
        <caption className="sr-only">{caption}</caption>
        <thead className="@max-lg:sr-only text-muted text-xs">
          <tr className="align-bottom">
            <th className="py-2 text-left font-medium">{corner}</th>
            {headings.map(({ name, place }) => (
              <th key={place} className="wrap-anywhere py-2 pl-3 text-right font-medium">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ key, name, cells }) => (
            <tr key={key} className="@max-lg:grid grid-cols-3 gap-x-3 border-t @max-lg:pb-2">
              <th
                scope="row"
                className="wrap-anywhere col-span-3 min-w-16 py-2 text-left font-medium @max-lg:pb-1"
              >
                {name}
              </th>
              {headings.map(({ name: label, place }) => (
                <td key={place} className="min-w-0 whitespace-nowrap @lg:pl-3 @lg:text-right @max-lg:py-0.5">
                  <span aria-hidden className="block @lg:hidden truncate text-muted text-xs">
                    {label}
                  </span>
                  {cells[place]}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
