// The process behind `startJob`.
const { module, name, input, stay } = JSON.parse(process.argv[2]);

process.once('disconnect', () => process.exit(1));
const result = await (await import(module))[name](input);
// Some clients still have a timer running, of up to an hour.
process.send({ result }, () => stay || process.exit());
