const fs = require('fs');
const os = require('os');

const say = (call, count) => fs.writeSync(1, `OBS ${process.versions.bun ?? process.versions.node} ${call} ${count}\n`);
say('os.availableParallelism', os.availableParallelism());
say('os.cpus.length', os.cpus().length);
if (process.versions.bun) say('navigator.hardwareConcurrency', navigator.hardwareConcurrency);
