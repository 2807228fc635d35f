import type { Person } from "@nightjar/protocol";
import { KeyRound, Pencil, UserMinus } from "lucide-react";
import { useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { useMe } from "../lib/queries.ts";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Input } from "../ui/fields.tsx";
import { Badge } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { FormDialog } from "./form-dialog.tsx";
import { usePeople, useRefresh, useStandingInWords } from "./queries.ts";
import { Row, Rows } from "./row.tsx";
import { ShownLink } from "./shown-once.tsx";
import { StandingFields, useStandingReader } from "./standing-fields.tsx";

/** A shorter list needs no search. */
const SEARCHABLE_FROM = 10;

function PersonRow({ person, isOnlyAdmin }: { person: Person; isOnlyAdmin: boolean }): ReactNode {
  const { id, name, email, isAdmin, signsInWith } = person;
  const [dialog, setDialog] = useState<"edit" | "reset" | "remove">();
  const close = (): void => setDialog(undefined);
  const refresh = useRefresh();
  const readStanding = useStandingReader();
  const isMe = useMe().data?.id === id;
  return (
    <>
      <Row
        name={name}
        badges={
          <>
            {isAdmin && <Badge tone="accent">Admin</Badge>}
            {isMe && <Badge>You</Badge>}
          </>
        }
        facts={[email, useStandingInWords()(person), signsInWith.includes("sso") && "Single sign-on"]}
        actions={[
          { label: "Edit teams and roles", icon: Pencil, run: () => setDialog("edit") },
          { label: "Make a reset link", icon: KeyRound, run: () => setDialog("reset") },
          !isOnlyAdmin && { label: "Remove", icon: UserMinus, run: () => setDialog("remove") },
        ]}
      />
      {dialog === "edit" && (
        <FormDialog
          title={name}
          lead="Changes hold at once, for their tokens and open pages too."
          confirm="Save changes"
          save={(values) =>
            api.people.updatePerson(id, { name: values.raw("name"), ...readStanding(values) })
          }
          onClose={close}
        >
          <Input name="name" label="Name" defaultValue={name} required />
          <StandingFields saved={person} />
        </FormDialog>
      )}
      {dialog === "reset" && (
        <FormDialog
          title={`Reset the password of ${name}`}
          lead={
            signsInWith.includes("password")
              ? "With this link they choose a new password. The present one works until they do."
              : "They have no password yet. With this link they choose one, and can then do without single sign-on."
          }
          confirm="Make the link"
          save={() => api.people.createResetLink(id)}
          show={(made) => <ShownLink made={made} email={email} onClose={close} />}
          onClose={close}
        />
      )}
      {dialog === "remove" && (
        <DeleteDialog
          title={isMe ? "Remove yourself?" : `Remove ${name}?`}
          lead={`Their sessions and personal tokens end at once. Their tasks go on, and keep their name.${isAdmin ? " Service tokens that they made keep working until you revoke them." : ""}`}
          labels={{ keep: "Cancel", confirm: "Remove" }}
          onDelete={() => api.people.removePerson(id).then(refresh)}
          onClose={close}
        />
      )}
    </>
  );
}

function PeopleList({ people }: { people: Person[] }): ReactNode {
  const [search, setSearch] = useQueryState("q", { defaultValue: "" });
  const inWords = useStandingInWords();
  const shown = people.filter((person) =>
    `${person.name} ${person.email} ${inWords(person)}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  const adminCount = people.filter(({ isAdmin }) => isAdmin).length;
  return (
    <>
      {(people.length >= SEARCHABLE_FROM || search) && (
        <Input
          hideLabel
          name="q"
          type="search"
          label="Search people"
          placeholder="Search by name, email or team"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      {shown.length === 0 ? (
        <Nothing>Nobody matches.</Nothing>
      ) : (
        <Rows>
          {shown.map((person) => (
            <PersonRow key={person.id} person={person} isOnlyAdmin={person.isAdmin && adminCount === 1} />
          ))}
        </Rows>
      )}
    </>
  );
}

export function PeopleSection(): ReactNode {
  return (
    <Section title="Accounts" lead="Each person sees only the repos and tasks of their own teams.">
      <Loaded query={usePeople()}>{(people) => <PeopleList people={people} />}</Loaded>
    </Section>
  );
}
