# @package _global_
# The study's own seeded generator. Its settings are data.simulate in conf/study/.
data: {name: simulated}
