import { answer, hasStatus, type Reply } from "./client";
import { randomHex } from "./random";

/**
 * `answer` for a request that must not be acted on twice. The tab keeps the `Idempotency-Key` of
 * each `subject` until one succeeds, so the server knows a repeat of a request whose answer was lost.
 */
export async function answerOnce<T>(
  subject: string,
  send: (header: { "idempotency-key": string }) => Promise<Reply<T>>,
): Promise<T> {
  // Stored, because a draft outlives a reload and can be sent again after it.
  const slot = `unanswered/${subject}`;
  const earlier = sessionStorage.getItem(slot);
  const key = earlier ?? randomHex(16);
  sessionStorage.setItem(slot, key);
  try {
    const answered = await answer(send({ "idempotency-key": key }));
    sessionStorage.removeItem(slot);
    return answered;
  } catch (error) {
    if (!earlier || !hasStatus(error, 409)) throw error;
    // The key was spent on another request.
    sessionStorage.removeItem(slot);
    return answerOnce(subject, send);
  }
}
