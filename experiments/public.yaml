# How do the papers' methods, their peers and ours compare on real data?
sweep:
  data: [ttc_subway, mta_elevators, car_complaints, fra_equipment, fra_groups, ras2015, ltpp_roughness, hydraulic, gear_bearing, engine_sound]
