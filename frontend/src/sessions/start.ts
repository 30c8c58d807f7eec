import { navigate } from "wouter/use-browser-location";
import { answer, api } from "../api/client";
import { refreshSession } from "../api/queries";
import type { NewSession } from "../api/schema";

/** Starts a session and goes to its page. */
export async function startSession(body: NewSession): Promise<void> {
  const { id } = await answer(api.POST("/api/v1/sessions", { body }));
  refreshSession(id);
  navigate(`/sessions/${id}`);
}
