import { DEFAULT_CHOICES, type NotificationChoices, type NotificationKind } from "@nightjar/protocol";
import type { Transaction } from "../database.ts";

export interface Person {
  id: string;
  email: string;
  isAdmin: boolean;
  /** By team. */
  roles: Map<string, string>;
  choices: NotificationChoices;
}

export interface News {
  kind: string;
  teamId: string | null;
  userId: string | null;
}

/** Everyone, or only those named. */
export async function readPeople(db: Transaction, ids?: string[]): Promise<Person[]> {
  const users = await db.user.findMany({ where: { id: { in: ids } }, include: { teams: true } });
  const rows = await db.notificationChoices.findMany({ where: { userId: { in: ids } } });
  const chosen = new Map(rows.map(({ userId, choices }) => [userId, choices as NotificationChoices]));
  return users.map(({ id, email, role, teams }) => ({
    ...{ id, email, isAdmin: role === "admin", choices: chosen.get(id) ?? DEFAULT_CHOICES },
    roles: new Map(teams.map(({ teamId, role }) => [teamId, role])),
  }));
}

function canAct({ isAdmin, roles }: Person, teamId: string | null): boolean {
  return isAdmin || roles.get(teamId ?? "") === "member";
}

/** Asked when a notification is made, and again when it is sent. */
export function mayHear(person: Person, news: News, channel: "email" | "browser"): boolean {
  const { kind, teamId, userId } = news;
  const { choices, isAdmin, roles, id } = person;
  if (!choices[channel].includes(kind as NotificationKind)) return false;
  if (teamId === null) return isAdmin || id === userId;
  if (choices.mutedTeams.includes(teamId)) return false;
  return kind === "report" || kind === "ending" ? isAdmin || roles.has(teamId) : canAct(person, teamId);
}

/** Those whom it concerns. What belongs to nobody who can act on it concerns the whole team. */
export function concerned(people: Person[], { kind, teamId, userId }: News): Person[] {
  if (kind === "budget" && userId) return people.filter(({ id, isAdmin }) => isAdmin || id === userId);
  if (!people.some((person) => person.id === userId && canAct(person, teamId))) return people;
  return people.filter(({ id, choices }) => id === userId || choices.tasks === "all");
}
