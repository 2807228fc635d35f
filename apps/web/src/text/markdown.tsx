import { memo, type ReactNode } from "react";
import { ErrorBoundary } from "react-error-boundary";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

/** Longer text is shown as it is: parsing it would freeze the page. */
const MAX_MARKDOWN_CHARS = 40_000;
const WEB_ADDRESS = /^https?:\/\//i;

const COMPONENTS: Components = {
  // An image is a request that nobody chose to make, and its address can carry the repo's secrets away.
  img: ({ alt, src }) => <span className="text-muted">[image: {[alt, src].filter(Boolean).join(", ")}]</span>,
  a: ({ href = "", children }) =>
    WEB_ADDRESS.test(href) ? (
      <a href={href} title={href} target="_blank" rel="noreferrer nofollow" className="link">
        {children}
      </a>
    ) : (
      children
    ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
};

/** A model's text. HTML in it is shown, never interpreted. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const plain = <p className="whitespace-pre-wrap">{text}</p>;
  return (
    <div className="markdown">
      {text.length > MAX_MARKDOWN_CHARS ? (
        plain
      ) : (
        // Thousands of nested quotes or lists overflow the parser's stack.
        <ErrorBoundary fallback={plain}>
          <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
            {text}
          </ReactMarkdown>
        </ErrorBoundary>
      )}
    </div>
  );
});
