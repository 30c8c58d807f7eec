import { answer, hasStatus, type Reply } from "./client";
import { randomHex } from "./random";

/** Stored, because a draft outlives a reload and can be sent again after it. */
const UNANSWERED = "unanswered-key";

/**
 * `answer` for a request that must not be acted on twice. The tab keeps its `Idempotency-Key` until
 * one succeeds, so the server knows a repeat of a request whose answer was lost.
 */
export async function answerOnce<T>(
  send: (header: { "idempotency-key": string }) => Promise<Reply<T>>,
): Promise<T> {
  const earlier = sessionStorage.getItem(UNANSWERED);
  const key = earlier ?? randomHex(16);
  sessionStorage.setItem(UNANSWERED, key);
  try {
    const answered = await answer(send({ "idempotency-key": key }));
    sessionStorage.removeItem(UNANSWERED);
    return answered;
  } catch (error) {
    if (!earlier || !hasStatus(error, 409)) throw error;
    // The key was spent on another request.
    sessionStorage.removeItem(UNANSWERED);
    return answerOnce(send);
  }
}
