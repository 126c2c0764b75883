# How do the papers' methods, their peers and ours compare on real data?
sweep:
  - data: [ttc_subway, mta_elevators, ras2015, ltpp_roughness, hydraulic, gear_bearing, engine_sound]
  - data: [car_complaints, fra_equipment, fra_groups]
    model.try_encoder: [sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2]  # left out where it cannot be had
