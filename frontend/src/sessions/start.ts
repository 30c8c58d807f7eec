import { navigate } from "wouter/use-browser-location";
import { api } from "../api/client";
import { answerOnce } from "../api/once";
import { refreshSession } from "../api/queries";
import type { NewSession, Session } from "../api/schema";

export const createSession = (body: NewSession) =>
  answerOnce("session", (header) => api.POST("/api/v1/sessions", { params: { header }, body }));

/** Goes to the page of a session that has just been made. */
export function openSession({ id }: Session): void {
  refreshSession(id);
  navigate(`/sessions/${id}`);
}

export const startSession = (body: NewSession) => createSession(body).then(openSession);
