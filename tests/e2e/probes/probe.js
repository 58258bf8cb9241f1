// Prints the CPU count that this Node sees.
const os = require('os');

function report() {
  console.log(`runtime=node version=${process.versions.node} cpus=${os.availableParallelism()}`);
}

report();
setInterval(report, 5000);
