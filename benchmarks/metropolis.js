// Metropolis on a 2D Ising torus, as a careful JavaScript author would write it: typed arrays, a table of integer
// thresholds, an inlined xorshift generator and no branch. It starts with every spin up, and gives the energy per spin.
(size, sweeps, temperature) => {
  const spins = new Int8Array(size * size).fill(1);
  const accept = Int32Array.from({ length: 9 }, (_, k) => 2 ** 30 * Math.min(1, Math.exp((-2 * (k - 4)) / temperature)));
  const wrap = size - 1; // a power of two
  let random = 88675123;
  for (let pass = 0; pass < 2 * sweeps; pass++) {
    for (let y = 0; y < size; y++) {
      const row = y * size;
      const above = ((y - 1) & wrap) * size;
      const below = ((y + 1) & wrap) * size;
      for (let x = (y + pass) & 1; x < size; x += 2) {
        const spin = spins[row + x];
        const around = spins[above + x] + spins[below + x] + spins[row + ((x - 1) & wrap)] + spins[row + ((x + 1) & wrap)];
        random ^= random << 13;
        random ^= random >>> 17;
        random ^= random << 5;
        spins[row + x] = spin ^ ((((random >>> 2) - accept[Math.imul(spin, around) + 4]) >> 31) & -2);
      }
    }
  }
  let bonds = 0;
  for (let i = 0; i < spins.length; i++) bonds += spins[i] * (spins[(i & ~wrap) | ((i + 1) & wrap)] + spins[(i + size) % spins.length]);
  return -bonds / spins.length;
}
