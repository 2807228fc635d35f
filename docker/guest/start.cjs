// The init set these aside, since they are meant for the project's programs and could break the guest.
for (const name of ["NODE_OPTIONS", "LD_PRELOAD"]) {
  const value = process.env[`IMAGE_${name}`];
  delete process.env[`IMAGE_${name}`];
  if (value) process.env[name] = value;
}
require("./guest.cjs");
