/** The logs of Inspect, as one JSON document or as an .eval archive: https://inspect.aisi.org.uk/eval-logs.html */
import { z } from "zod";
import { checkBytes, TableFault } from "../../formats/table/grid";
import { parseJson } from "../../formats/table/literals";
import { isRecord } from "../../formats/values";
import { ZipFile } from "../../formats/zip";
import type { Logged } from "./types";

const headerSchema = z.object({ eval: z.object({ task: z.string(), model: z.string() }) });

const sampleSchema = z.object({
  id: z.union([z.string(), z.number()]),
  epoch: z.number(),
  messages: z.array(z.unknown()).default([]),
  events: z
    .array(z.looseObject({ event: z.string(), model: z.unknown().optional(), tools: z.unknown().optional() }))
    .default([]),
  attachments: z.record(z.string(), z.string()).default({}),
  error: z.object({ message: z.string() }).nullish(),
});

/** Inspect keeps a long text once, and refers to it by its hash. */
function withAttachments(value: unknown, attachments: Record<string, string>): unknown {
  if (typeof value === "string")
    return attachments[/^(?:attachment|tc):\/\/([\da-f]+)$/.exec(value)?.[1] ?? ""] ?? value;
  if (Array.isArray(value)) return value.map((item) => withAttachments(item, attachments));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, withAttachments(item, attachments)]),
  );
}

/** A failed call's result is its error, worded as Inspect words it to the model. */
function withError(message: unknown): unknown {
  return isRecord(message) && isRecord(message.error)
    ? { ...message, content: `Error: ${message.error.message}` }
    : message;
}

function loggedOf(value: unknown, model: string): Logged {
  const sample = sampleSchema.safeParse(value);
  if (!sample.success)
    throw new TableFault(`a sample is not as Inspect writes it: ${z.prettifyError(sample.error)}`);
  const { id, epoch, messages, events, attachments, error } = sample.data;
  // A scorer's calls are events too, and offer no tools.
  const offer = events.findLast(
    (event) => event.model === model && Array.isArray(event.tools) && event.tools.length,
  );
  return {
    id: epoch > 1 ? `${id}, epoch ${epoch}` : String(id),
    messages: withAttachments(messages.map(withError), attachments),
    tools: withAttachments(offer?.tools, attachments),
    model,
    notes: error ? [`The sample ended in an error: ${error.message}`] : [],
  };
}

/** An archive has its samples in the order in which they finished. */
function inOrder(samples: Logged[]): Logged[] {
  if (!samples.length) throw new TableFault("this log of Inspect holds no samples.");
  return samples.sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
}

/** A conversation for each sample and epoch, or undefined if the document is no log of Inspect. */
export function inspectDocument(document: unknown): Logged[] | undefined {
  const log = headerSchema.extend({ samples: z.array(z.unknown()).nullish() }).safeParse(document).data;
  return log && inOrder((log.samples ?? []).map((sample) => loggedOf(sample, log.eval.model)));
}

/** The same from an archive, one sample at a time. That of an unfinished run has only its journal's header. */
export async function inspectArchive(path: string): Promise<Logged[]> {
  const zip = await ZipFile.open(path, "a log of Inspect");
  async function json(name: string): Promise<unknown> {
    checkBytes(zip.size(name), `has a ${name} of`);
    const text = String(await zip.read(name));
    try {
      return parseJson(text);
    } catch {
      throw zip.damaged(`${name} is not JSON`);
    }
  }
  try {
    const header = headerSchema.safeParse(
      await json(zip.names.includes("header.json") ? "header.json" : "_journal/start.json"),
    ).data;
    if (!header) throw zip.damaged("its header names no task and model");
    const samples: Logged[] = [];
    for (const name of zip.names.filter((name) => /^samples\/.*_epoch_\d+\.json$/s.test(name))) {
      samples.push(loggedOf(await json(name), header.eval.model));
    }
    return inOrder(samples);
  } finally {
    zip.close();
  }
}
