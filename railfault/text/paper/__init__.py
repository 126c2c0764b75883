"""The method of Fu, Zhou, Li and Guo: glossary, TF-IWF, rough sets, and an SVM tuned by a particle swarm."""
