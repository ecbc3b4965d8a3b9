import { outsideJob } from "../formats/current-job";
import type { Model } from "../model/types";
import type { Display } from "../view/notebook/display";
import { showInCell } from "./cell";
import { Chat } from "./chat";
import { codeFor, type NameOf } from "./code";
import { controlsFor } from "./controls";
import type { CheckedOptions } from "./options";
import { servePage } from "./server";
import { transcriptOf } from "./transcript";

const REFRESH_MS = 40;

/** A running playground: its address, and how to end it. */
export interface Playground {
  /** The page's address, with its token. */
  readonly url: string;
  /** Stops the page and its replies. The model stays loaded. */
  close(): Promise<void>;
}

/** Where a playground was asked for. */
export interface Place {
  nameOf: NameOf;
  /** Source that loads the model. */
  loading: string;
  /** The notebook's cell, if there is one. */
  display?: Display;
  /** The playground that this one ends, once it is sure to open. */
  replaced?: Playground;
}

export async function openPlayground(
  model: Model,
  options: CheckedOptions,
  place: Place,
): Promise<Playground> {
  const { levels, shade, temperature, seed, maxTokens, prompt, port, signal } = options;
  const chat = new Chat(model, await controlsFor(model, options), options.plain);
  chat.set({ levels, shade, temperature, seed, maxTokens });
  await chat.check(signal);

  const view = () => ({
    settings: chat.settings,
    busy: chat.isBusy,
    parts: transcriptOf(chat).map(({ markup }) => markup),
    code: codeFor(chat, place.nameOf, place.loading),
  });
  const { replaced } = place;
  if (replaced && Number(new URL(replaced.url).port) === port) await replaced.close();
  // The page goes on after its cell, and no later interrupt is meant for it.
  const server = await outsideJob(() => servePage(chat, view, port));
  await replaced?.close();
  const updateStill = place.display && showInCell(place.display, chat, server.ticket);
  let timer: NodeJS.Timeout | undefined;
  function refresh(): void {
    clearTimeout(timer);
    timer = undefined;
    server.refresh();
    if (!chat.isBusy) updateStill?.();
  }
  chat.onChange = () => void (timer ??= setTimeout(refresh, REFRESH_MS));

  if (prompt !== undefined) {
    const stop = () => chat.stop();
    signal?.addEventListener("abort", stop);
    await outsideJob(() => chat.say(prompt));
    signal?.removeEventListener("abort", stop);
    refresh();
  }
  async function close(): Promise<void> {
    chat.stop();
    refresh();
    await server.close();
  }
  if (signal?.aborted) {
    await close();
    throw signal.reason;
  }
  return { url: server.url, close };
}
