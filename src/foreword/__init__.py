"""Foreword hands a coding agent the code and the past decisions that matter."""
