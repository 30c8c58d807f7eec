import { useMutation } from "@tanstack/react-query";
import { answer, api } from "../api/client";
import type { StudioOrder } from "../api/schema";

export const sendOrder = (id: string, body: StudioOrder) =>
  answer(api.POST("/api/v1/sessions/{id}/orders", { params: { path: { id } }, body }));

export const useOrder = (id: string) =>
  useMutation({ mutationFn: (order: StudioOrder) => sendOrder(id, order) });
