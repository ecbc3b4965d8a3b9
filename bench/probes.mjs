// Times trainProbe with its defaults, on noise of width 1,024 with 40 shared factors, one of which sets the label.
import lab from "../dist/index.js";

const { normal, seededRandom } = lab.stats;
const [WIDTH, FACTORS] = [1024, 40];

function sample(length) {
  const random = seededRandom(1);
  const noise = (size, scale = 1) => Float32Array.from({ length: size }, () => normal(random) * scale);
  const factors = Array.from({ length: FACTORS }, (_, k) => noise(WIDTH, 1 / Math.sqrt(k + 1)));
  return Array.from({ length }, () => {
    const [loads, row] = [noise(FACTORS), noise(WIDTH)];
    factors.forEach((factor, k) => factor.forEach((value, j) => (row[j] += value * loads[k])));
    return { row, value: loads[7] + normal(random) / 2 };
  });
}

for (const length of [500, 5000]) {
  const data = sample(length);
  const rows = data.map(({ row }) => row);
  for (const labels of [data.map(({ value }) => value > 0), data.map(({ value }) => value)]) {
    const start = process.cpuUsage();
    const { kind } = await lab.trainProbe(rows, labels);
    console.log(`${length} rows, ${kind}: ${(process.cpuUsage(start).user / 1e6).toFixed(1)} CPU seconds`);
  }
}
