"""The stage: the folder under a draft's store on which its commands run."""
