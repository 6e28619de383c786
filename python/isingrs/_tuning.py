"""The heuristic constants of the Python code, each with its reason.

Limits on arguments, published constants and the styling of figures stay beside their code.
"""

# A bar for shorter work would only flicker.
QUIET_SECONDS = 1.0
# A batch lasts about this long: enough to hide joblib's cost, and little to finish after Ctrl-C.
BATCH_SECONDS = 0.05
# Threads take only tasks in this range. Quicker ones would queue for the GIL. Slower ones fill the
# cores by themselves, and only the calling thread's native work can be interrupted.
THREADED_SECONDS = (0.0005, 0.5)
# The longest wait for a worker between two checks for Ctrl-C.
CLUSTER_POLL_SECONDS = 0.1

# Pieces of work: large enough to hide Python's cost, and small beside a large table.
CELLS_AT_ONCE = 1 << 21
DRAWS_AT_ONCE = 1 << 22
BYTES_AT_ONCE = 1 << 24
FACTORS_AT_ONCE = 1 << 16
CHUNK_ROWS = 1 << 22
# Up to this many labels, comparing a column with each beats making a Python list of it.
FEW_LABELS = 8
# The tail of a count thins out before it ends. An answer that so many gave is the end of a scale.
FULL_ANSWER = 10
# A sparse block is quicker to fill than to sort by column up to these bytes, and more per entry.
FILL_BYTES, FILL_BYTES_PER_ENTRY = 1 << 16, 32

# Up to so many categories, a column for each is quicker than solving for them as levels.
FEW_CATEGORIES = 12
# A row's factors end at a step of this much in log odds, which takes about five.
SCORE_TOLERANCE, SCORE_STEPS = 1e-3, 100

# Real weights are rounded to one part in about so many. Each binary digit costs a popcount.
MEAN_COUNT = 1 << 16

# Makes marginals right to two decimals. Missing cells take a query for each row, so are coarser.
MARGINAL_TOLERANCE = 0.002
CELL_TOLERANCE = 0.01
# Belief propagation converges geometrically or not at all, so a small residual is cheap.
BP_RESIDUAL, BP_ITERATIONS = 1e-9, 1000

# ExtendedChowLiu tries these. The steps widen as the graphs grow more alike.
GIRTHS = (12, 8, 6, 5, 4)
# The usual share of test rows. More than 2,000 would not change the choice.
HELD_OUT_SHARE, MAX_HELD_OUT = 0.2, 2000
# Beliefs this near the data's means are at the data's fixed point; the residual is far below it.
SAME_FIXED_POINT, FIXED_POINT_RESIDUAL = 0.01, 1e-5

# `check_fit` draws no larger tables, since their noise can be scaled to the data's size.
MAX_SIMULATED_ROWS = 100_000
# The sampler plans, and checks its chains, once a call; small tables share that cost.
ROWS_AT_ONCE, TABLES_AT_ONCE = 16_384, 20
# Up to this mean count per pattern, drawing row by row beats drawing pattern by pattern.
FEW_COPIES = 16
# A resample of groups is drawn again if it has under two rows, which is rare or nearly certain.
MOST_REDRAWS = 100
# Statistics this close to the observed one are ties, whatever the solver's rounding.
TIE = 1e-7
# The search for a sample size starts where fits are quick, and ends within its own noise.
FIRST_SIZE, SIZE_RESOLUTION = 500, 1.1

# Graphs with this many edges fewer than the largest are too few to matter. Leaving them out of
# the count can only lower the bound.
EDGE_WINDOW = 10_000
# Counting cycles may take some seconds, and longer on large graphs.
CYCLE_STEPS, CYCLE_STEPS_PER_NODE = 10_000_000, 1_000
# The power iteration takes the rounds that this many edge updates pay for, within these limits.
POWER_UPDATES, POWER_ROUNDS = 20_000_000, (100, 5_000)
# It reports three digits. The floor keeps its entries positive, and close enough to be subtracted.
POWER_TOLERANCE, POWER_FLOOR = 1e-4, 1e-9
# More short cycles than a random graph has, at this level, count against the first paper's (A2).
CYCLE_LEVEL = 1e-4
# Belief propagation counts as accurate if it is proved to be this close.
ACCURATE_BELIEFS = 0.01
# Exact inference is quick within either of these.
FEW_VARIABLES, FEW_CYCLES = 20, 50
# The nodes that the walks from one variable may hold, summed over all depths: tens of megabytes.
MAX_WALK_NODES = 5_000_000

# The report of a fit

# A model's means are measured to two digits, in at most about a second.
REPORT_TOLERANCE = 0.005
REPORT_EFFORT = 0.05
# With more variables, annealing would take longer than the fit.
REPORT_BY_PROPAGATION = 5000
# Where fields differ by row, the means are counted in so many draws at the covariates of so many
# rows, unless those would have more cells than this.
REPORT_DRAWS, REPORT_ROWS, REPORT_CELLS = 16_384, 4096, 1 << 24
