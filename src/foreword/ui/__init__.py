"""The local page that shows what Foreword knows."""
