import type { Provider } from "@nightjar/protocol";

interface ProviderForm {
  label: string;
  hint: string;
  example: string;
  url: { label: string; hint: string; placeholder?: string };
  needsUrl?: boolean;
}

function gateway(ending: string): ProviderForm["url"] {
  return { label: "Server URL", hint: `Only for a gateway or proxy. ${ending}` };
}

const V1_GATEWAY = gateway("It ends in /v1.");
const CLOUD_GATEWAY = gateway("It replaces the regional host, as a private endpoint does.");

export const PROVIDERS: Record<Provider, ProviderForm> = {
  anthropic: { label: "Anthropic", hint: "Claude models", example: "claude-sonnet-4-6", url: V1_GATEWAY },
  openai: { label: "OpenAI", hint: "GPT models", example: "gpt-5.4", url: V1_GATEWAY },
  google: {
    label: "Gemini API",
    hint: "Gemini models",
    example: "gemini-2.5-pro",
    url: gateway("It ends in /v1beta."),
  },
  bedrock: {
    label: "Amazon Bedrock",
    hint: "Claude, Nova and more",
    example: "us.anthropic.claude-sonnet-4-6",
    url: CLOUD_GATEWAY,
  },
  vertex: {
    label: "Google Vertex AI",
    hint: "Gemini and Claude",
    example: "gemini-2.5-pro",
    url: CLOUD_GATEWAY,
  },
  azure: {
    label: "Azure OpenAI",
    hint: "Your deployments",
    example: "gpt-5.4",
    url: {
      label: "Resource URL",
      hint: "Its endpoint in the Azure portal.",
      placeholder: "https://NAME.openai.azure.com",
    },
    needsUrl: true,
  },
  "openai-compatible": {
    label: "OpenAI-compatible",
    hint: "Ollama, llama.cpp, vLLM",
    example: "qwen3-coder",
    url: { label: "Server URL", hint: "It ends in /v1.", placeholder: "http://localhost:11434/v1" },
    needsUrl: true,
  },
};
