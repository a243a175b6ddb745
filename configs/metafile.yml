# Measured scores. Each collection's page has their method. No trained model is published.
Collections:
  - Name: ltcr
    README: configs/ltcr/README.md
  - Name: ltcr_plus
    README: configs/ltcr_plus/README.md
  - Name: smcc
    README: configs/smcc/README.md
Models:
  - Name: ltcr_r18_market250
    In Collection: ltcr
    Config: configs/ltcr/r18_market250.py
    Results:
      - Task: Person Re-Identification
        Dataset: Market-1501
        Metrics: {mAP: 16.9}
  - Name: ltcr_vit_market250
    In Collection: ltcr
    Config: configs/ltcr/vit_market250.py
    Results:
      - Task: Person Re-Identification
        Dataset: Market-1501
        Metrics: {mAP: 18.0}
  - Name: ltcr_osnet_market250
    In Collection: ltcr
    Config: configs/ltcr/osnet_market250.py
    Results:
      - Task: Person Re-Identification
        Dataset: Market-1501
        Metrics: {mAP: 32.6}
  - Name: ltcr_r18_cuhk03
    In Collection: ltcr
    Config: configs/ltcr/r18_cuhk03.py
    Results:
      - Task: Person Re-Identification
        Dataset: CUHK03
        Metrics: {mAP: 7.6, Rank-1: 5.5}
  - Name: ltcr_plus_r18_market250
    In Collection: ltcr_plus
    Config: configs/ltcr_plus/r18_market250.py
    Results:
      - Task: Person Re-Identification
        Dataset: Market-1501
        Metrics: {mAP: 35.4, Rank-1: 61.6}
  - Name: ltcr_plus_r18_market250_times
    In Collection: ltcr_plus
    Config: configs/ltcr_plus/r18_market250_times.py
    Results:
      - Task: Person Re-Identification
        Dataset: Market-1501
        Metrics: {mAP: 37.8, Rank-1: 62.1}
  - Name: ltcr_plus_r18_market1501
    In Collection: ltcr_plus
    Config: configs/ltcr_plus/r18_market1501.py
    Results:
      - Task: Person Re-Identification
        Dataset: Market-1501
        Metrics: {mAP: 54.0, Rank-1: 77.9}
  - Name: ltcr_plus_r18_cuhk03
    In Collection: ltcr_plus
    Config: configs/ltcr_plus/r18_cuhk03.py
    Results:
      - Task: Person Re-Identification
        Dataset: CUHK03
        Metrics: {mAP: 30.5, Rank-1: 28.6}
  - Name: ltcr_plus_osnet_market250
    In Collection: ltcr_plus
    Config: configs/ltcr_plus/osnet_market250.py
    Results:
      - Task: Person Re-Identification
        Dataset: Market-1501
        Metrics: {mAP: 58.0, Rank-1: 79.7}
  - Name: ltcr_plus_osnet_market250_times
    In Collection: ltcr_plus
    Config: configs/ltcr_plus/osnet_market250_times.py
    Results:
      - Task: Person Re-Identification
        Dataset: Market-1501
        Metrics: {mAP: 63.0, Rank-1: 82.3}
  - Name: ltcr_plus_osnet_market1501
    In Collection: ltcr_plus
    Config: configs/ltcr_plus/osnet_market1501.py
    Results:
      - Task: Person Re-Identification
        Dataset: Market-1501
        Metrics: {mAP: 70.8, Rank-1: 87.5}
  - Name: smcc_r18_cuhk03_to_market250
    In Collection: smcc
    Config: configs/smcc/r18_cuhk03_to_market250.py
    Results:
      - Task: Person Re-Identification
        Dataset: Market-1501
        Metrics: {mAP: 19.4, Rank-1: 40.9}
