// The recurrence takes more cycles than a machine of few contexts has, so the loop's body is cut into regions.
#define STEP y = (y ^ *x++) * 3;
#define STEPS STEP STEP STEP STEP
int long_recurrence(const int x[24]) {
  int y = 1;
  for (int i = 0; i < 2; i++) {
    STEPS STEPS STEPS
  }
  return y;
}
