// Jupyter starts this with the path of a connection file. `affect-lab kernel install` registers it.
const [connectionFile] = process.argv.slice(2);
if (!connectionFile) {
  console.error("Jupyter starts this kernel itself. Register it with: affect-lab kernel install");
  process.exit(2);
}
require("../dist/view/kernel").startKernel(connectionFile);
