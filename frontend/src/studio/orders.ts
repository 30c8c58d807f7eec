import { useMutation } from "@tanstack/react-query";
import { api } from "../api/client";
import { answerOnce } from "../api/once";
import type { StudioOrder } from "../api/schema";

function subjectOf(order: StudioOrder): string {
  return order.action === "say" ? `say/${order.thread}` : JSON.stringify(order);
}

export const sendOrder = (id: string, body: StudioOrder) =>
  answerOnce(`${id}/${subjectOf(body)}`, (header) =>
    api.POST("/api/v1/sessions/{id}/orders", { params: { path: { id }, header }, body }),
  );

export const useOrder = (id: string) =>
  useMutation({ mutationFn: (order: StudioOrder) => sendOrder(id, order) });
