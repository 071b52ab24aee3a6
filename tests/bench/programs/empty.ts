// The floor: what it costs to start the runtime and do nothing.
export {};
