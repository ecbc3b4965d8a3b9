/**
 * The script that runs inside bubblewrap. It reads the program from standard input and reports on
 * descriptor 3. Only that report counts as a pass, so code that exits early with status 0 fails.
 */
export const RUNNER = `
import json, os, random, resource, sys

job = json.loads(sys.stdin.buffer.read())
memory = job["memoryMb"] << 20
for limit, value in [("AS", memory), ("FSIZE", 0), ("CORE", 0), ("NOFILE", 32)]:
    resource.setrlimit(getattr(resource, "RLIMIT_" + limit), (value, value))
random.seed(0)

def report(status, detail=""):
    os.write(3, json.dumps({"status": status, "detail": detail[:job["maxText"]]}).encode())
    os._exit(0)

def describe(error):
    where, frame = "", error.__traceback__
    while frame:
        if frame.tb_frame.f_code.co_filename == "tests":
            where = "\\nin: " + job["tests"].split("\\n")[frame.tb_lineno - 1].strip()
        frame = frame.tb_next
    return (type(error).__name__ + ": " + str(error)).rstrip(": ") + where

try:
    compile(job["code"], "code", "exec")
except (SyntaxError, ValueError) as error:
    report("syntax", describe(error))

scope = {"__name__": "solution"}
sys.modules["solution"] = type(sys)("solution")
try:
    for part in ["setup", "code", "tests"]:
        exec(compile(job.get(part, ""), part, "exec"), scope)
except MemoryError:
    scope.clear()
    report("memory")
except BaseException as error:
    report("failed", describe(error))
report("passed")
`;
