const fs = require('fs');
const os = require('os');

fs.writeSync(1, `OBS ${process.versions.node} os.availableParallelism ${os.availableParallelism()}\n`);
fs.writeSync(1, `OBS ${process.versions.node} os.cpus.length ${os.cpus().length}\n`);
