/** A playground in a notebook's cell: the live page in a frame, over a still that is what gets saved. */
import { randomUUID } from "node:crypto";
import type { Display } from "../view/notebook/display";
import type { Chat } from "./chat";
import { asset } from "./page";
import type { Ticket } from "./server";
import { stillOf } from "./transcript";

/** Shows both, and returns the function that brings the still up to date. */
export function showInCell(display: Display, chat: Chat, ticket: Ticket): () => void {
  const mark = `playground-${randomUUID()}`;
  const given = JSON.stringify({ ...ticket, mark });
  display({
    data: {
      "application/javascript": `${asset("frame.js")}\nvoid framePlayground(element, ${given});`,
      "text/plain": "",
    },
  });
  display(stillOf(chat, mark), mark);
  return () => display(stillOf(chat, mark), mark, true);
}
