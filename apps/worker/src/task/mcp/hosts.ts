import { approvalEvent, hostsRequest, type Surroundings, type ToolResult } from "@nightjar/agent";

/** When `work` fails, asks for the hosts that were refused meanwhile, as after a command that failed. */
export async function askingForHosts(
  around: Surroundings,
  neededBy: string,
  work: () => Promise<ToolResult>,
): Promise<ToolResult> {
  const { network, log, signal } = around;
  using watch = network.watch();
  const result = await work();
  if (!result.isError || signal.aborted) return result;
  const callId = log.state.conversation.nextCall?.call.callId ?? null;
  const request = await hostsRequest(around, watch.seen().refused, { callId, neededBy });
  return request
    ? { ...result, events: [...(result.events ?? []), approvalEvent(request, log.state)] }
    : result;
}
