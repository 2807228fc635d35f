import type { SignInState } from "@nightjar/protocol";
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api } from "../lib/api.ts";

export function useSignInState(): UseQueryResult<SignInState> {
  return useQuery({ queryKey: ["sign-in-state"], queryFn: () => api.signInState() });
}
