// Package sweep runs many mappings: sweeps over machines, on one computer or on a Slurm cluster, and regression suites.
// The manual's page on sweeps describes their files and the fields of their results.
package sweep
