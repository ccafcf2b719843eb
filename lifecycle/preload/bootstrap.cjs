// The module that NODE_OPTIONS names. A wrapper may have removed the variables that index.cjs reads.

require('./environment.cjs').recoverVariables();
require('./index.cjs');
