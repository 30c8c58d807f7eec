import createClient from "openapi-fetch";
import type { ApiError, paths } from "./schema";

export const api = createClient<paths>();

export class RequestError extends Error {
  /** The HTTP status, if the server answered. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

export interface Reply<T> {
  data?: T;
  error?: ApiError;
  response: Response;
}

/** The body of a successful reply. Anything else throws an error that is fit to show. */
export async function answer<T>(request: Promise<Reply<T>>): Promise<T> {
  const { data, error, response } = await request.catch(() => {
    throw new RequestError("Reflex cannot be reached. Check that it is running, then try again.");
  });
  if (response.ok) return data as T;
  // A proxy's error page has no `message`.
  const message = error?.message ?? `The server answered ${response.status}. Try again shortly.`;
  throw new RequestError(message, response.status);
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof RequestError && error.status === status;
}
