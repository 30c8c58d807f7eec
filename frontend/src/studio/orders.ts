import { useMutation } from "@tanstack/react-query";
import { api } from "../api/client";
import { answerOnce } from "../api/once";
import type { StudioOrder } from "../api/schema";

export const sendOrder = (id: string, body: StudioOrder) =>
  answerOnce((header) =>
    api.POST("/api/v1/sessions/{id}/orders", { params: { path: { id }, header }, body }),
  );

export const useOrder = (id: string) =>
  useMutation({ mutationFn: (order: StudioOrder) => sendOrder(id, order) });
