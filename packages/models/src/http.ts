import { type Dispatcher, getGlobalDispatcher, type RequestInit, fetch as undiciFetch } from "undici";

/** undici gives up after five silent minutes, which a slow local model needs. Each call has its own timers. */
const withoutTimeouts: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
  dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);

/** The server answered 200 with a page or a document. */
export class NotAStreamError extends Error {}

export const fetchConfigured: typeof fetch = async (url, init) => {
  // A followed redirect would carry Anthropic's key header to another host.
  const response = await undiciFetch(String(url), {
    ...(init as RequestInit),
    // The global one, which is a company's proxy where that is set.
    dispatcher: getGlobalDispatcher().compose(withoutTimeouts),
    redirect: "manual",
  });
  return response as unknown as Response;
};

export const fetchStream: typeof fetch = async (url, init) => {
  const response = await fetchConfigured(url, init);
  const contentType = response.headers.get("content-type") ?? "";
  if (response.ok && /html|json/.test(contentType)) {
    await response.body?.cancel();
    throw new NotAStreamError(`It sent ${contentType}.`);
  }
  return response;
};
