import { defineTool, type Surroundings, type Tool, toolError } from "@nightjar/agent";
import { type AgentConfig, findSkill, listSkills, partsOf, type Skill } from "@nightjar/repo-config";
import { z } from "zod";
import type { RunContext } from "../context.ts";
import { SkillUse } from "./skill-use.ts";

const MAX_FOUND = 20;

/** The briefing may have had no room for every skill. */
function search(skills: Skill[], query: string): string {
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const score = ({ name, description }: Skill): number =>
    words.filter((word) => `${name} ${description}`.toLowerCase().includes(word)).length;
  const found = skills.filter((skill) => score(skill) > 0).sort((a, b) => score(b) - score(a));
  const nearest = (found.length > 0 ? found : skills).slice(0, MAX_FOUND);
  return `There is no skill of that name. The nearest are:\n${listSkills(nearest)}`;
}

export function runsCommands({ skills, runsInlineCommands }: AgentConfig): boolean {
  return (
    runsInlineCommands &&
    skills.some(({ body, forModel }) => forModel && partsOf(body).some((part) => "command" in part))
  );
}

export function skillTool(
  run: RunContext,
  config: AgentConfig,
  around: Surroundings,
  changesFiles: boolean,
): Tool {
  return defineTool({
    name: "Skill",
    description: "Load the instructions of one of the listed skills, and then follow them.",
    input: z.object({ skill: z.string().describe("Its name"), args: z.string().optional() }),
    changesFiles,
    async prepare({ skill: name, args = "" }) {
      const skill = findSkill(config.skills, name);
      if (!skill)
        return toolError(
          search(
            config.skills.filter(({ forModel }) => forModel),
            name,
          ),
        );
      if (!skill.forModel) return toolError(`Only a person can use ${skill.name}, by typing /${skill.name}.`);
      const use = new SkillUse(run, config, around, skill, args.trim());
      const subject = `${skill.name} ${args}`.trim();
      const type = around.offers("Agent") ? skill.agent : null;
      const assignment = type === null ? undefined : { type, description: `/${skill.name}`, prompt: "" };
      return {
        assignment,
        action: { kind: "other", tool: "Skill", subject },
        preview: async () => ({ kind: "text", text: [`/${subject}`, ...use.commands].join("\n") }),
        async run() {
          const problem = await use.problem();
          const expansion =
            problem === null ? await use.expand(`The skill ${skill.name}. Follow it.`) : { problem };
          if ("problem" in expansion) return toolError(`${skill.name} was not loaded. ${expansion.problem}`);
          // Known only now, since it holds what the commands printed.
          if (assignment) assignment.prompt = expansion.text;
          return { isError: false, ...expansion };
        },
      };
    },
  });
}
