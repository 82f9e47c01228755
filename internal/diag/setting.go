package diag

// Setting is a choice of the user's, as a message names it: by its field in the Go API. Give it to a format's %s.
// The command puts its own flag in the place of each, so no library needs to know the flags.
type Setting string

// The settings that messages name.
const (
	Func        Setting = "`cgramap.KernelOptions.Func`"
	Defines     Setting = "`cgramap.KernelOptions.Defines`"
	Includes    Setting = "`cgramap.KernelOptions.Includes`"
	SkipHeaders Setting = "`cgramap.KernelOptions.SkipHeaders`"
	Machine     Setting = "the name of `cgramap.LoadMachine`"
	Overrides   Setting = "`cgramap.LoadMachine` override"

	Data     Setting = "`cgramap.Inputs.Data`"
	Args     Setting = "`cgramap.Inputs.Args`"
	Trips    Setting = "`cgramap.Inputs.Trips`"
	MaxSteps Setting = "`cgramap.Inputs.MaxSteps`"

	Passes      Setting = "`cgramap.Options.Passes`"
	PassMachine Setting = "`cgramap.PassOptions.Machine`"
	StackDepth  Setting = "`cgramap.Options.StackDepth`"
	FastMath    Setting = "`cgramap.Options.FastMath`"
	II          Setting = "`cgramap.Options.II`"
	Effort      Setting = "`cgramap.Options.Effort`"
	AllowHost   Setting = "`cgramap.Options.AllowHost`"
	Auto        Setting = "`cgramap.Options.Auto`"
	Mapping     Setting = "`cgramap.Options.Mapping`"
	Solution    Setting = "`cgramap.Options.Solution`"
	Pins        Setting = "`cgramap.Options.Pins`"
	Loop        Setting = "`cgramap.Options.Loop`"
	TimeLimit   Setting = "the deadline of `cgramap.Map`"
	Save        Setting = "`cgramap.Program.Encode`"
	Report      Setting = "`cgramap.Report.Loops`"

	Method Setting = "`mapper.Exact.Method`"
	Solver Setting = "`mapper.Exact.Solver`"
	Slack  Setting = "`mapper.Exact.Slack`"
	Cold   Setting = "`mapper.Exact.Cold`"

	Results   Setting = "the path of `sweep.OpenStore`"
	Update    Setting = "`sweep.Suite.Update`"
	OnSlurm   Setting = "`sweep.Sweep.FillOnSlurm`"
	Cancel    Setting = "`sweep.CancelOnSlurm`"
	Partition Setting = "`sweep.Slurm.Partition`"
	TaskTime  Setting = "`sweep.Slurm.Time`"
	Batch     Setting = "`sweep.Slurm.Batch`"
	Detach    Setting = "`sweep.Slurm.Detach`"
)

// AtOverride is the place of a fault in a KEY=VALUE that overrides a machine's file.
func AtOverride(override string) Pos { return Pos{File: string(Overrides) + " " + override} }
