int times(int x) { return FACTOR * x; }
