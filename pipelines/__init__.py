"""The preset pipelines, installed as `attnframe.pipelines`."""
