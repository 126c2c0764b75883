# How fast is each part beside its peer, and how do time and memory grow?
study: speed
