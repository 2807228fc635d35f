import type { Question } from "@nightjar/protocol";
import type { ReactNode } from "react";
import type { FormValues } from "../../lib/form-values.ts";
import { Choice, Input } from "../../ui/fields.tsx";

/** Throws when a question has no answer. */
export function readAnswers(questions: Question[], values: FormValues): Record<string, string> {
  const answers = questions.map(({ question }, index) => {
    const answer = [...values.all(`choice.${index}`), values.text(`own.${index}`)].filter(Boolean).join(", ");
    if (answer === "") throw new Error(`Choose or write an answer to “${question}”`);
    return [question, answer];
  });
  return Object.fromEntries(answers);
}

export function QuestionFields({ questions }: { questions: Question[] }): ReactNode {
  return questions.map(({ question, options, multiSelect }, index) => (
    <fieldset key={question} className="min-w-0 space-y-2">
      <legend className="wrap-anywhere whitespace-pre-wrap font-medium">{question}</legend>
      {options.map(({ label, description }) => (
        <Choice
          key={label}
          boxed
          type={multiSelect ? "checkbox" : "radio"}
          name={`choice.${index}`}
          value={label}
          label={label}
          hint={description}
        />
      ))}
      <Input name={`own.${index}`} label="In your own words" autoComplete="off" />
    </fieldset>
  ));
}
