"""Training a recipe: corpora, folds and the Trainer."""

from onlstm_capsule.cores import let_idle_threads_sleep

let_idle_threads_sleep()
