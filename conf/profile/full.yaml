# @package _global_
# The papers' full protocols: the values in conf/study/.
{}
