import { couldHold } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { useSystem } from "../lib/queries.ts";
import { Choice, Input, TextArea } from "../ui/fields.tsx";
import { FieldRow, MoreFields } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { CheckRows, ProofFields } from "./check-fields.tsx";
import type { Draft } from "./draft.ts";
import { type Editing, partOf, textOf, VariableRows } from "./list-fields.tsx";
import { ServiceRows } from "./service-fields.tsx";

function listed(parts: (string | false)[], otherwise: string): string {
  return parts.filter(Boolean).join(", ") || otherwise;
}

function ImageFields({ hasLogin, ...draft }: Editing<Draft> & { hasLogin: boolean }): ReactNode {
  const { image, sudo, devcontainer } = draft.value;
  const workers = useSystem().data?.workers ?? [];
  const lacksDocker = workers.some(({ sandbox }) => sandbox !== "docker");
  return (
    <MoreFields
      title="Image"
      summary={listed([image || "Default", sudo && "with sudo", !devcontainer && "no dev container"], "")}
      fields={["image", "imageLogin"]}
      wantsOpen={sudo}
    >
      <Input
        code
        name="image"
        label="Image name"
        hint="Needs Docker. Any glibc image with git and bash. If blank, the dev container's, or else the worker's own."
        placeholder="images.example.com/team/build:1"
        {...textOf(draft, "image")}
      />
      <FieldRow>
        <Input
          code
          name="imageLogin.username"
          label="Registry user"
          hint={hasLogin ? "Clear it to remove the login." : "Only for a private image."}
          {...textOf(draft, "username")}
        />
        <Input
          code
          name="imageLogin.password"
          label="Registry password"
          type="password"
          autoComplete="new-password"
          hint={hasLogin ? "Leave it blank to keep the saved one." : "Stored encrypted."}
          {...textOf(draft, "password")}
        />
      </FieldRow>
      <Choice
        label="Use the repo's dev container"
        hint="Takes the image, variables and create commands from devcontainer.json, if there is one. It never grants mounts, privileges or hosts."
        checked={devcontainer}
        onChange={({ target }) => partOf(draft, "devcontainer").onChange(target.checked)}
      />
      <Choice
        label="Let setup use sudo"
        hint="Needs Docker. Setup, and every install script that it runs, can become root in its sandbox, as to install system packages. The agent cannot."
        checked={sudo}
        onChange={({ target }) => partOf(draft, "sudo").onChange(target.checked)}
      />
      {lacksDocker && (sudo || image !== "") && (
        <Notice tone="warn">
          A worker here runs without Docker, so it can give neither an image nor sudo.
        </Notice>
      )}
    </MoreFields>
  );
}

function SizeFields(draft: Editing<Draft>): ReactNode {
  const { cpus, memoryMb } = draft.value;
  const workers = useSystem().data?.workers ?? [];
  const wanted = { cpus: Number(cpus), memoryMb: Number(memoryMb) };
  const field = { type: "number", placeholder: "The worker's default" };
  return (
    <MoreFields
      title="Size"
      summary={listed([cpus && `${cpus} CPU`, memoryMb && `${memoryMb} MB`], "Default")}
      fields={["cpus", "memoryMb"]}
    >
      <FieldRow>
        <Input name="cpus" label="CPUs" min={0.1} step="any" {...field} {...textOf(draft, "cpus")} />
        <Input name="memoryMb" label="Memory, in MB" min={128} {...field} {...textOf(draft, "memoryMb")} />
      </FieldRow>
      {workers.length > 0 && !workers.some((worker) => couldHold(worker, wanted)) && (
        <Notice tone="warn">No running worker is this large, so this repo's tasks would wait for one.</Notice>
      )}
    </MoreFields>
  );
}

export function EnvironmentFields({ hasLogin, ...draft }: Editing<Draft> & { hasLogin: boolean }): ReactNode {
  const { services, variables, setupInputs } = draft.value;
  const names = (all: { name: string }[]): string =>
    listed(
      all.map(({ name }) => name),
      "None",
    );
  return (
    <>
      <TextArea
        code
        grows
        name="setup"
        label="Setup command"
        hint="Runs once in a sandbox, and later tasks start from the result. You approve the hosts that it needs."
        placeholder="Such as npm ci"
        {...textOf(draft, "setup")}
      />
      <CheckRows {...partOf(draft, "checks")} />
      <ProofFields {...draft} />
      <MoreFields title="Services" summary={names(services)} fields={["services"]}>
        <ServiceRows {...partOf(draft, "services")} />
      </MoreFields>
      <MoreFields title="Variables" summary={names(variables)} fields={["variables"]}>
        <VariableRows
          field="variables"
          hint="Every command gets these, and anyone here can read them: a token belongs under Secrets. In PATH, $PATH stands for the sandbox's own."
          {...partOf(draft, "variables")}
        />
      </MoreFields>
      <ImageFields hasLogin={hasLogin} {...draft} />
      <MoreFields
        title="Setup inputs"
        summary={listed(["Manifests and lockfiles", ...setupInputs.split("\n")], "")}
        fields={["setupInputs"]}
      >
        <TextArea
          code
          name="setupInputs"
          label="More files that setup reads"
          hint="One pattern a line, such as prisma/**. Setup runs again when one of them, a manifest or a lockfile changes."
          {...textOf(draft, "setupInputs")}
        />
      </MoreFields>
      <SizeFields {...draft} />
    </>
  );
}
