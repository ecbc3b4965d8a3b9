/** System call numbers from Linux's syscall tables; `audit` is the architecture's AUDIT_ARCH value. */
const ARCHITECTURES: Record<string, { audit: number; denied: number[] } | undefined> = {
  // clone, clone3, memfd_create, shmget, msgget, socket, socketpair, fork, vfork
  x64: { audit: 0xc000003e, denied: [56, 435, 319, 29, 68, 41, 53, 57, 58] },
  // The same, but it has no fork or vfork.
  arm64: { audit: 0xc00000b7, denied: [220, 435, 279, 194, 186, 198, 199] },
};

const [LOAD, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x15, 0x35, 0x06];
const [NUMBER_OFFSET, ARCH_OFFSET] = [0, 4];
const [ALLOW, DENY_WITH_EPERM] = [0x7fff0000, 0x00050001];
const FIRST_X32_CALL = 0x40000000;

/**
 * A seccomp filter (classic BPF) against new processes, sockets and shared memory, each of which would get
 * round a memory cap on one process. RLIMIT_NPROC would not do: it does not bind root.
 * Undefined on an architecture whose numbers are not listed.
 */
export function seccompFilter(): Buffer | undefined {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) return undefined;
  const { audit, denied } = architecture;
  // Each is: operation, instructions to skip if true, to skip if false, operand.
  const instructions = [
    [LOAD, 0, 0, ARCH_OFFSET],
    [IF_EQUAL, 0, denied.length + 3, audit],
    [LOAD, 0, 0, NUMBER_OFFSET],
    [IF_AT_LEAST, denied.length + 1, 0, FIRST_X32_CALL],
    ...denied.map((call, index) => [IF_EQUAL, denied.length - index, 0, call]),
    [RETURN, 0, 0, ALLOW],
    [RETURN, 0, 0, DENY_WITH_EPERM],
  ];
  const filter = Buffer.alloc(8 * instructions.length);
  instructions.forEach(([operation, ifTrue, ifFalse, operand], index) => {
    filter.writeUInt16LE(operation, 8 * index);
    filter.set([ifTrue, ifFalse], 8 * index + 2);
    filter.writeUInt32LE(operand, 8 * index + 4);
  });
  return filter;
}
