# mmengine reads this to resolve _base_="mmreid_ltcr::...". No trained model is published.
Import: []
