const os = require('os');

console.log('node', process.versions.node, os.availableParallelism());
setInterval(() => {}, 3600 * 1000);
